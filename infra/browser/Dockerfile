# From the repository root: docker build --provenance=false -f infra/browser/Dockerfile -t dinah-browser .
FROM python:3.12-slim-bookworm

COPY infra/browser/requirements.txt /app/requirements.txt
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir --require-hashes --only-binary :all: -r /app/requirements.txt
COPY layers/core/dinah /app/dinah
RUN python -m compileall -q /app/dinah

# Only /tmp can be written on Lambda.
ENV HOME=/tmp PYTHONPATH=/app
WORKDIR /app
USER 10001
ENTRYPOINT ["python", "-m", "awslambdaric"]
CMD ["dinah.features.campus.browser_function.handle"]
