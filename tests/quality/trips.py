"""A process that books a trip and has no defect, and the parts in which one can be planted."""

WSDL = """<definitions targetNamespace="urn:trip" xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:trip"
    xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:plnk="http://docs.oasis-open.org/wsbpel/2.0/plnktype"
    xmlns:vprop="http://docs.oasis-open.org/wsbpel/2.0/varprop">
  <types><xsd:schema targetNamespace="urn:trip" elementFormDefault="qualified">
    <xsd:simpleType name="Nights"><xsd:restriction base="xsd:int"><xsd:minInclusive value="1"/><xsd:maxInclusive value="30"/></xsd:restriction></xsd:simpleType>
    <xsd:element name="trip"><xsd:complexType><xsd:sequence>
      <xsd:element name="id" type="xsd:int"/><xsd:element name="nights" type="t:Nights"/>
      <xsd:element name="guest" type="xsd:string" minOccurs="0"/>
      <xsd:element name="bag" type="xsd:string" minOccurs="0" maxOccurs="unbounded"/>
    </xsd:sequence></xsd:complexType></xsd:element>
    <xsd:element name="offer"><xsd:complexType><xsd:sequence>
      <xsd:element name="id" type="xsd:int"/><xsd:element name="price" type="xsd:int"/><xsd:element name="state" type="xsd:string"/>
    </xsd:sequence></xsd:complexType></xsd:element>
    <xsd:element name="bill"><xsd:complexType><xsd:sequence>
      <xsd:element name="total" type="xsd:int"/><xsd:element name="remark" type="xsd:string"/>
    </xsd:sequence></xsd:complexType></xsd:element>
    <xsd:element name="why" type="xsd:string"/>
  </xsd:schema></types>
  <message name="Trip"><part name="p" element="t:trip"/></message>
  <message name="Offer"><part name="p" element="t:offer"/></message>
  <message name="Bill"><part name="p" element="t:bill"/></message>
  <message name="Why"><part name="p" element="t:why"/></message>
  <portType name="Agency">
    <operation name="book"><input message="t:Trip"/><output message="t:Bill"/><fault name="refused" message="t:Why"/></operation>
    <operation name="amend"><input message="t:Trip"/></operation>
    <operation name="withdraw"><input message="t:Trip"/></operation>
  </portType>
  <portType name="Supplier">
    <operation name="reserve"><input message="t:Trip"/><output message="t:Offer"/><fault name="full" message="t:Why"/></operation>
    <operation name="cancel"><input message="t:Trip"/></operation>
  </portType>
  <portType name="Bank"><operation name="charge"><input message="t:Trip"/></operation></portType>
  <portType name="Payee">
    <operation name="charged"><input message="t:Trip"/></operation><operation name="bounced"><input message="t:Trip"/></operation>
  </portType>
  <plnk:partnerLinkType name="Client"><plnk:role name="agency" portType="t:Agency"/></plnk:partnerLinkType>
  <plnk:partnerLinkType name="Supply"><plnk:role name="supplier" portType="t:Supplier"/></plnk:partnerLinkType>
  <plnk:partnerLinkType name="Banking"><plnk:role name="bank" portType="t:Bank"/><plnk:role name="payee" portType="t:Payee"/></plnk:partnerLinkType>
  <vprop:property name="id" type="xsd:int"/>
  <vprop:propertyAlias propertyName="t:id" messageType="t:Trip" part="p"><vprop:query>t:id</vprop:query></vprop:propertyAlias>
</definitions>"""

SAME_TRIP = '<correlations><correlation set="trip" initiate="no"/></correlations>'


def copy(name, source, target):
    return f'<assign name="{name}"><copy><from>{source}</from><to>{target}</to></copy></assign>'


def when(name, condition, then, otherwise=""):
    return f'<if name="{name}"><condition>{condition}</condition>{then}{otherwise and f"<else>{otherwise}</else>"}</if>'


def reserve(who):
    return f'<invoke name="Reserve{who}" partnerLink="{who}" operation="reserve" inputVariable="trip" outputVariable="{who}Offer"/>'


def undo(who):
    return f"""<compensationHandler><invoke name="Cancel{who}" partnerLink="{who}" operation="cancel" inputVariable="trip">
      <catchAll><empty/></catchAll></invoke></compensationHandler>"""


def checked(who):
    return when(f"Is{who}Damaged", f"not(${who}Offer.p/t:id = $trip.p/t:id)", '<throw faultName="t:damaged"/>')


def booking(who, *, call=None, check=None, then="", handler=None):
    steps = (call or reserve(who)) + (checked(who) if check is None else check) + then
    return f'<scope name="Book{who}">{undo(who) if handler is None else handler}<sequence>{steps}</sequence></scope>'


REFUSE = (
    '<assign><copy><from><literal><t:why>no</t:why></literal></from><to variable="why" part="p"/></copy></assign>'
    '<reply name="Refuse" partnerLink="client" operation="book" variable="why" faultName="t:refused"/>'
)
CHARGE = '<invoke name="Charge" partnerLink="bank" operation="charge" inputVariable="trip"/>'
CHARGED = f'<receive name="AwaitPayment" partnerLink="bank" operation="charged" variable="news">{SAME_TRIP}</receive>'
SOUND = {
    "handlers": f"<catchAll><sequence>{REFUSE}<compensate/></sequence></catchAll>",
    "validation": '<validate variables="trip"/>',
    "hotel": booking("Hotel"),
    "flight": booking("Flight"),
    "payment": CHARGE
    + f"""<pick name="AwaitPayment"><onMessage partnerLink="bank" operation="charged" variable="news">{SAME_TRIP}<empty/></onMessage>
      <onAlarm><for>'PT1H'</for><throw faultName="t:unpaid"/></onAlarm></pick>""",
    "total": copy("Total", "$trip.p/t:nights * 80", "$bill.p/t:total"),
    "afterwards": "",
}


def process(body, *, correlated=True):
    """It receives a trip, and has a bill ready to be filled in."""
    return f"""<process name="Trips" targetNamespace="urn:trips" xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable"
    xmlns:t="urn:trip" xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:ode="http://www.apache.org/ode/type/extension">
  <import namespace="urn:trip" location="trip.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>
  <partnerLinks>
    <partnerLink name="client" partnerLinkType="t:Client" myRole="agency"/>
    <partnerLink name="Hotel" partnerLinkType="t:Supply" partnerRole="supplier"/>
    <partnerLink name="Flight" partnerLinkType="t:Supply" partnerRole="supplier"/>
    <partnerLink name="bank" partnerLinkType="t:Banking" myRole="payee" partnerRole="bank"/>
  </partnerLinks>
  <variables>
    <variable name="trip" messageType="t:Trip"/><variable name="news" messageType="t:Trip"/>
    <variable name="HotelOffer" messageType="t:Offer"/><variable name="FlightOffer" messageType="t:Offer"/>
    <variable name="bill" messageType="t:Bill"/><variable name="why" messageType="t:Why"/>
    <variable name="n" type="xsd:int"/><variable name="flag" type="xsd:boolean"/>
  </variables>
  <correlationSets><correlationSet name="trip" properties="t:id"/></correlationSets>
  <sequence>
    <receive name="TakeTrip" partnerLink="client" operation="book" variable="trip" createInstance="yes">
      {'<correlations><correlation set="trip" initiate="yes"/></correlations>' * correlated}</receive>
    <assign><copy><from><literal><t:bill><t:total>0</t:total><t:remark/></t:bill></literal></from><to variable="bill" part="p"/></copy></assign>
    {body}
  </sequence>
</process>"""


CONFIRM = '<reply name="Confirm" partnerLink="client" operation="book" variable="bill"/>'


def files(bpel, yaml="dialect: standard\n"):
    return {"trips.bpel": bpel.encode(), "trip.wsdl": WSDL.encode(), "tassa.yaml": yaml.encode()}


def planted(**changes):
    part = SOUND | changes
    # The set is initiated by the charge, so that a trip with no id is refused like any other.
    payment = part["payment"].replace(
        'operation="charge" inputVariable="trip"/>',
        'operation="charge" inputVariable="trip"><correlations><correlation set="trip" initiate="join"/></correlations></invoke>',
    )
    body = f"""<scope name="Arrange"><faultHandlers>{part["handlers"]}</faultHandlers><sequence>{part["validation"]}
      <flow name="BookBoth">{part["hotel"]}{part["flight"]}</flow>{payment}{part["total"]}{CONFIRM}
    </sequence></scope>{part["afterwards"]}"""
    return files(process(body, correlated=False))
