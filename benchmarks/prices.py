"""On-demand prices in us-east-1, in dollars, with no free tier. docs/reference/costs.md gives their sources."""

GB = 2**30
HOURS_A_MONTH = 730

UNIT_PRICES = {
    "Standard workflow transitions": 0.025 / 1e3,
    "Express workflow runs": 1.00 / 1e6,
    "Express workflow GB-seconds": 0.00001667,
    "Lambda GB-seconds": 0.0000166667,
    "Lambda calls": 0.20 / 1e6,
    "DynamoDB write units": 0.625 / 1e6,
    "DynamoDB read units": 0.125 / 1e6,
    "Stored byte-months, with recovery": (0.25 + 0.20) / GB,
    "SQS requests": 0.50 / 1e6,
    "HTTP API calls": 1.00 / 1e6,
    "Log bytes, kept a month": (0.50 + 0.03) / GB,
    "Bytes sent out of AWS": 0.09 / GB,
    "Secrets decrypted": 0.03 / 1e4,
    "Scheduler calls": 1.00 / 1e6,
    "Alarms": 0.10,
    "Metric-hours": 0.30 / HOURS_A_MONTH,
}
