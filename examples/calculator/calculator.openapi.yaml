openapi: 3.0.3
info: {title: Calculator, version: "1"}
servers:
  - url: http://127.0.0.1:9210/rest
paths:
  /sum:
    post:
      operationId: add
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [x, y]
              properties:
                x: {type: integer, format: int64}
                y: {type: integer, format: int64}
      responses:
        "200":
          description: The sum.
          content:
            application/json:
              schema:
                type: object
                required: [result]
                properties:
                  result: {type: integer, format: int64}
