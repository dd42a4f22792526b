"""An AWS Budgets alert on the account's monthly bill."""

from contextlib import suppress

from dinah.operations.account import explaining
from dinah.operations.deployment import Deployment


def set_bill_alert(deployment: Deployment, dollars: int, email: str) -> None:
    """It writes when the bill passes that amount, or is forecast to. 0 removes it."""
    account, name = deployment.account, f"dinah-{deployment.name}"
    budgets = account.client("budgets")
    with explaining("set the alert for the bill in AWS Budgets"):
        with suppress(budgets.exceptions.NotFoundException):
            budgets.delete_budget(AccountId=account.id, BudgetName=name)
        if not dollars:
            return
        limit = {"Amount": str(dollars), "Unit": "USD"}
        budgets.create_budget(
            AccountId=account.id,
            Budget={
                "BudgetName": name,
                "BudgetLimit": limit,
                "TimeUnit": "MONTHLY",
                "BudgetType": "COST",
                "CostTypes": {"IncludeCredit": False},  # or a new account's credits would hide what it spends
            },
            NotificationsWithSubscribers=[
                {
                    "Notification": {"NotificationType": kind, "ComparisonOperator": "GREATER_THAN", "Threshold": 100},
                    "Subscribers": [{"SubscriptionType": "EMAIL", "Address": email}],
                }
                for kind in ("ACTUAL", "FORECASTED")
            ],
        )
