<?xml version="1.0" encoding="UTF-8"?>
<deploy xmlns="http://www.apache.org/ode/schemas/dd/2007/03" xmlns:p="urn:example:loan:process"
        xmlns:l="urn:example:loan">
  <process name="p:LoanApproval">
    <active>true</active>
    <provide partnerLink="customer"><service name="l:LenderService" port="LenderPort"/></provide>
    <invoke partnerLink="assessor"><service name="l:AssessorService" port="AssessorPort"/></invoke>
    <invoke partnerLink="approver"><service name="l:ApproverService" port="ApproverPort"/></invoke>
  </process>
</deploy>
