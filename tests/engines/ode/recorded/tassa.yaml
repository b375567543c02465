dialect: ode

templates:
  down: {steps: [{inject: Reserve, interrupt: true}]}

tests:
  sold:
    mocks: {stock.reserve: [{when: pear, reply: "2.50"}]}
    steps:
      - {call: Shop.order, with: pear, expect: "2.50"}
      - assert: {state: waiting}
      - {call: Shop.pay, with: pear}
      - assert: {state: completed}
      - assert: {variable: price, expect: "2.50"}
  refused:
    mocks: {stock.reserve: [{fault: {name: none, detail: gone}}]}
    steps:
      - {call: Shop.order, with: pear, expect_fault: {name: soldOut, detail: gone}}
  faulted:
    steps:
      - {call: Shop.order, with: gift}
  parked:
    template: down
    steps:
      - {call: Shop.order, with: pear}
