dialect: standard

tests:
  Apply:
    data: applications.csv
    mocks:
      assessor.assess:
        - reply: {level: "${row.risk}"}
      approver.approve:
        - reply: {accept: "${row.accept}"}
    steps:
      - call: LoanApproval.apply
        with: {name: "${row.name}", amount: "${row.amount}"}
        expect: {granted: "${row.accept}", rate: "${row.rate}"}
