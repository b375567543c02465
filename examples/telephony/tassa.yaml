# An emergency call from a car is routed to a call centre. Start the system with `python servers.py`.
# Every operation is one-way: the connector answers by calling the backend, which TASSA plays.

services:
  vehicle:
    wsdl: vehicle.wsdl
    actors: [Driver]
    states:
      Ready: {initiateCall: Calling}
      Calling: {hangupCall: Ready, connector.hangupCall: Ready, callcenter.hangupCall: Ready}
  callcenter: {wsdl: callcenter.wsdl, actors: [Agent]}
  connector: {wsdl: connector.wsdl}                       # the service under test
  backend: {wsdl: backend.wsdl, listen: 9221, validate: true}

conditions:
  vehicle.initiateCall:
    pre: len(request.numberToCall) > 0
  backend.incomingCall:
    pre:
      - len(request.callerNumber) > 0 and len(request.calledNumber) > 0 and len(request.callId) > 0
      - request.callerNumber != request.calledNumber

requirements:
  "1": A call is routed
  "1.1": A call is hung up once the connection to the vehicle is lost
  "1.1.1": {text: The hang-up signal comes within 500 ms, kind: performance}
  "1.2": Calls from a vehicle are served
  "1.2.1": {text: The route signal comes within 1000 ms, kind: performance}
  "1.3": The telephony system receives a call

tests:
  Subscribed:                                             # on the platform, each run has its own address
    abstract: true
    setup:
      - call: connector.subscribe
        with: {backend: "${services.backend.url}"}

  RouteCall:
    from: Subscribed
    data: route-call.csv
    covers: ["1"]
    steps:
      - call: vehicle.initiateCall
        with: {numberToCall: "${row.numberToCall}"}
        covers: ["1.3"]
      - await: backend.incomingCall
        expect: {calledNumber: "${row.numberToCall}"}
        within: 2s
        covers: ["1.3"]
      - call: connector.routeCall
        with: {requestId: "${row.requestId}", callId: "${row.callId}", targetNumber: "${row.targetNumber}"}
        covers: ["1.2"]
      - await: backend.routeCallResult
        within: 1000ms
        covers: ["1.2", "1.2.1"]
      - name: Assertion1
        assert: routeCallResult.success == row.routed and routeCallResult.requestId == routeCall.request.requestId
        covers: ["1.2", "1.2.1"]
      - if: routeCallResult.success
        then:
          - call: connector.hangupCall
            with: {requestId: "${routeCallResult.requestId}", callId: "${routeCallResult.callId}"}
            covers: ["1.1"]
          - await: backend.hangupCallResult
            within: 500ms
            covers: ["1.1", "1.1.1"]
          - name: Assertion2
            assert: hangupCallResult.success == row.hungUp and hangupCallResult.requestId == hangupCall.request.requestId
            covers: ["1.1", "1.1.1"]

  CallFromVehicle:
    from: Subscribed
    abstract: true
    steps:
      - call: vehicle.initiateCall
        with: {numberToCall: "SIP:1234"}
      - await: backend.incomingCall
        within: 2s

  ConnectCall:
    from: CallFromVehicle
    data:
      - {secondParty: "SIP:police"}
      - {secondParty: "SIP:transfer"}
    covers: ["1.2"]
    steps:
      - call: connector.createCall
        with: {requestId: create, targetNumber: "${row.secondParty}"}
      - await: backend.createCallResult
        expect: {requestId: create, success: true}
        within: 1s
      - call: connector.connectCalls
        with: {requestId: connect, primaryCallId: "${incomingCall.callId}", secondaryCallId: "${createCallResult.callId}"}
      - await: backend.connectCallsResult
        expect: {requestId: connect, success: true}
        within: 1s
      - call: vehicle.hangupCall
      - await: backend.terminatedCall
        expect: {callId: "${incomingCall.callId}", terminationCode: NORMALCALLCLEARING}
        within: 500ms
        covers: ["1.1", "1.1.1"]

  RerouteCall:
    from: CallFromVehicle
    data:
      - {first: "SIP:police", second: "SIP:transfer"}
      - {first: "SIP:transfer", second: "SIP:police"}
    covers: ["1.2"]
    steps:
      - call: connector.routeCall
        with: {requestId: route, callId: "${incomingCall.callId}", targetNumber: "${row.first}"}
      - await: backend.routeCallResult
        expect: {success: true}
        within: 1s
      - call: connector.reRouteCall
        with: {requestId: again, callId: "${incomingCall.callId}", targetNumber: "${row.second}"}
      - await: backend.reRouteCallResult
        expect: {requestId: again, success: true}
        within: 1s
      - call: callcenter.callReceived                     # a fault, unless that line is ringing
        with: {numberOfReceivedCall: "${row.second}"}
      - call: callcenter.hangupCall
      - await: backend.terminatedCall
        expect: {callId: "${incomingCall.callId}"}
        within: 1s

sets:
  TestSuite:
    tests: [RouteCall, ConnectCall, RerouteCall]
    require:
      - RouteCall.pass_rate == 100
      - ConnectCall.pass_rate > 90
      - RerouteCall.mean_ms <= 100
