# From the repository's root: docker build -f infra/Dockerfile -t tassa .
FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/tassa UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.12-slim-bookworm
# postgresql-client is for `backup` and `restore`. It is version 15, and reads no newer server.
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-client tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home tassa \
    && install -d -o tassa -m 700 /data
COPY --from=build /opt/tassa /opt/tassa
ENV PATH=/opt/tassa/bin:$PATH PYTHONUNBUFFERED=1 TASSA_ENV=production TASSA_DATA_DIR=/data
USER 10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["tassa-platform"]
CMD ["serve", "--host", "0.0.0.0"]
