"""/usage. People see their own, admins their server's too, and owners everything."""

from collections.abc import Iterator
from datetime import date

from dinah.core.commands import Handler
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.llm.spending import MICRO, Payer, Spending, Spent
from dinah.policy.access import Access
from dinah.policy.budgets import Budgets, Gauge

_SERVERS_SHOWN = 20


class UsageCommand(Feature):
    def __init__(self, context: FeatureContext, spending: Spending, budgets: Budgets, access: Access) -> None:
        super().__init__(context)
        self._spending = spending
        self._budgets = budgets
        self._access = access

    def handlers(self) -> dict[str, Handler]:
        return {"usage": self._usage}

    def _usage(self, call: Incoming) -> Outgoing:
        payer = Payer.of(call)
        is_owner = call.user in self._access.owners
        visible = {"person": True, "server": is_owner or call.manages_server, "day": is_owner, "month": is_owner}
        gauges = [gauge for gauge in self._budgets.gauges(payer) if visible[gauge.kind]]
        lines = [self._gauge(call, gauge) for gauge in reversed(gauges)]
        return Outgoing.saying("\n".join([*lines, *(self._by_server(call, payer.day) if is_owner else ())]))

    def _gauge(self, call: Incoming, gauge: Gauge) -> str:
        budget, used = gauge.budget, self._amount(call, gauge.spent)
        if budget.unit != "none":
            in_money = budget.unit == "usd"
            limit = self._amount(call, Spent(int(budget.amount), int(budget.amount * MICRO)), in_money=in_money)
            used = self.context.text(
                call, "usage.share", used=self._amount(call, gauge.spent, in_money=in_money), limit=limit
            )
        return self.context.text(call, f"usage.{gauge.kind}", used=used)

    def _by_server(self, call: Incoming, today: date) -> Iterator[str]:
        days = [self._spending.of_day(today.replace(day=number)) for number in range(1, today.day + 1)]
        servers = {server: self._spending.of_server(server, today)[1] for server in self._spending.servers(today)}
        dearest = sorted(servers, key=lambda each: (-servers[each].cost, -servers[each].tokens))[:_SERVERS_SHOWN]
        total, listed = _sum(days), _sum([servers[each] for each in dearest])
        yield self.context.text(call, "usage.by_server", used=self._amount(call, total))
        for server in dearest:
            yield self.context.text(call, "usage.a_server", id=server, used=self._amount(call, servers[server]))
        rest = Spent(total.tokens - listed.tokens, total.cost - listed.cost)
        yield self.context.text(call, "usage.elsewhere", used=self._amount(call, rest))

    def _amount(self, call: Incoming, spent: Spent, *, in_money: bool | None = None) -> str:
        if self._spending.main_price is not None if in_money is None else in_money:
            return self.context.text(
                call, "usage.dollars", amount=f"{spent.cost / MICRO:,.{2 if spent.cost >= MICRO // 10 else 4}f}"
            )
        return self.context.text(call, "usage.tokens", amount=f"{spent.tokens:,}")


def _sum(amounts: list[Spent]) -> Spent:
    return Spent(sum(each.tokens for each in amounts), sum(each.cost for each in amounts))


FEATURE = UsageCommand
