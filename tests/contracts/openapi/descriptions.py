"""An OpenAPI description with one of each thing that real ones have."""

STOCK = """\
openapi: 3.0.3
info: {title: Stock, version: 1}
servers: [{url: /v1}]
paths:
  /shelves/{shelf}/items:
    get:
      operationId: search
      parameters:
        - {name: shelf, in: path, required: true, schema: {type: string}}
        - {name: tags, in: query, required: true, schema: {type: array, minItems: 1, items: {type: string}}}
        - {name: sizes, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object, properties: {min: {type: integer}}}}
        - {name: X-Tenant, in: header, required: true, schema: {type: string}}
        - {name: visit, in: cookie, schema: {type: string}}
      responses:
        200: {description: found, content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Item'}}}}}
  /items:
    post:
      operationId: addItem
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Item'}}}}
      responses:
        201: {$ref: '#/components/responses/Item'}
  /items/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer, minimum: 1}}]
    get:
      operationId: getItem
      responses:
        200: {$ref: '#/components/responses/Item'}
        404: {description: none, content: {application/problem+json: {schema: {properties: {title: {type: string}}}}}}
    delete:
      responses: {204: {description: gone}}
  /items/newest:
    get:
      operationId: newest
      responses: {200: {$ref: '#/components/responses/Item'}}
  /note:
    put:
      operationId: putNote
      requestBody: {required: true, content: {application/xml: {schema: {$ref: '#/components/schemas/Note'}}}}
      responses:
        200: {description: kept, content: {application/xml: {schema: {$ref: '#/components/schemas/Note'}}}}
components:
  responses:
    Item: {description: an item, content: {application/json: {schema: {$ref: '#/components/schemas/Item'}}}}
  schemas:
    Item:
      type: object
      required: [id, name, price]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, minLength: 2, maxLength: 12}
        price: {type: number, minimum: 0, exclusiveMinimum: true, multipleOf: 0.05}
        code: {type: string, pattern: '^[A-Z]{2}-\\d{3}$'}
        colour: {type: string, enum: [red, white, no], nullable: true}
        since: {type: string, format: date}
        tags: {type: array, uniqueItems: true, maxItems: 3, items: {type: string}}
        parts: {type: array, items: {$ref: '#/components/schemas/Item'}}
        maker: {oneOf: [{$ref: '#/components/schemas/Person'}, {$ref: '#/components/schemas/Firm'}]}
    Person: {type: object, required: [born], additionalProperties: false, properties: {born: {type: integer}}}
    Firm:
      allOf:
        - {type: object, required: [vat], properties: {vat: {type: string}}}
        - {type: object, properties: {listed: {type: boolean}}}
    Note:
      type: object
      xml: {name: note}
      required: [text]
      properties:
        lang: {type: string, xml: {attribute: true}}
        text: {type: string}
        stars: {type: integer, minimum: 1, maximum: 5}
"""
