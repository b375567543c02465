# One calculator over three protocols. Start them with `python servers.py`.

services:
  soap:      {wsdl: calculator.wsdl, validate: true}               # SOAP 1.1, document style
  rest:      {openapi: calculator.openapi.yaml, validate: true}
  reference: {wsdl: reference.wsdl}                                # SOAP 1.2, rpc style

conditions:
  soap.add:
    post: reply.result - request.y == request.x

tests:
  AddOverSoap:
    steps:
      - call: soap.add
        with: {x: 10, y: 20}
        expect: {result: 30}

  AddOverRest:
    steps:
      - call: rest.add
        with: {x: 10, y: 20}
        expect: {result: 30}

  Divide:
    steps:
      - call: soap.divide
        with: {x: 20, y: 10}
        expect: {result: 2}
      - call: soap.divide
        with: {x: 20, y: 0}
        expect_fault: divisionByZero

  # Nobody writes the expected value down: the reference gives it.
  SoapAgreesWithReference:
    data: sums.csv
    steps:
      - call: soap.add
        with: {x: "${row.x}", y: "${row.y}"}
        expect_from: {reference: reference.add}

  # Nor is any one service trusted: the majority decides.
  RestAgreesWithMajority:
    data: sums.csv
    steps:
      - call: rest.add
        with: {x: "${row.x}", y: "${row.y}"}
        expect_from: {majority: [soap.add, rest.add, reference.add]}
