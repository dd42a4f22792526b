import os

NO_CODEFORCES = "http://127.0.0.1:9/api"  # for whatever has no fake of it
_KEPT = ("DINAH_MODEL_CACHE", "DINAH_TEST_", "AWS_CA_BUNDLE")


def isolate_environment():
    """A developer's own keys and accounts must never reach a test."""
    for name in list(os.environ):
        ours = name.startswith(
            ("DINAH_", "OPENAI_", "DISCORD_", "LANGSMITH_", "LANGCHAIN_", "AWS_", "PINECONE_", "PG", "CHROMA_")
        )
        if ours and not name.startswith(_KEPT):
            del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_ENDPOINT_URL="http://127.0.0.1:9",  # until the emulator is up
        AWS_EC2_METADATA_DISABLED="true",
        DINAH_CODEFORCES_URL=NO_CODEFORCES,
        OMP_WAIT_POLICY="passive",  # or a built-in model's threads spin while other tests hold the cores
        SAM_CLI_TELEMETRY="0",
    )
