BUILTINS = (
    "string normalizedString token language Name NCName NMTOKEN NMTOKENS ID boolean decimal float double integer "
    "long int short byte positiveInteger negativeInteger nonPositiveInteger unsignedByte unsignedLong duration "
    "dateTime date time gYear gYearMonth gMonth gMonthDay gDay hexBinary base64Binary anyURI QName "
)
