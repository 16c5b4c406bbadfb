"""How reports name, scale and print each metric."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    """A column of results.csv. `better` is 1 if more is better, -1 if less, and 0 if it depends."""

    key: str
    name: str
    unit: str = ""
    scale: float = 1.0
    spec: str = ",.1f"
    better: int = 0
    logarithmic: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def difference_label(self) -> str:
        return self.label.replace("(%)", "(points)")


ACCEPTANCE = Measure("acceptance", "Acceptance", "%", 100, better=1)
PRIORITY_SUM = Measure("priority_sum", "Priority sum", better=1)
BOUND_SHARE = Measure("bound_share", "Share of the bound", "%", 100, better=1)
RESOURCE_COST = Measure("resource_cost", "CPU and traffic cost", "$", spec=",.0f")
COST_PER_ACCEPTED = Measure("cost_per_accepted", "Cost per accepted request", "$")
POWER_COST = Measure("power_cost", "Power cost", "$", spec=",.0f")
REVENUE = Measure("revenue", "Revenue", spec=",.0f", better=1)
R2C = Measure("r2c", "Revenue to cost", spec=".3f", better=1)
LONG_TERM_R2C = Measure("long_term_r2c", "Long-term revenue to cost", spec=".3f", better=1)
PATH_LENGTH = Measure("path_length", "Path length", "hops", spec=".2f")
ACTIVE_SERVERS = Measure("active_servers", "Active servers", "%", 100)
SERVER_UTILIZATION = Measure("server_utilization", "Server utilisation", "%", 100)
LINK_UTILIZATION = Measure("link_utilization", "Link utilisation", "%", 100)
SERVER_STRESS = Measure("server_stress", "Virtual nodes per active server")
LINK_STRESS = Measure("link_stress", "Virtual links per substrate link")
TOTAL_TIME = Measure("decide_seconds", "Processor time", "s", 1, ",.2f", -1, logarithmic=True)
TIME = Measure("seconds_per_request", "Time per request", "ms", 1e3, ",.3f", -1, logarithmic=True)

COMPARED = (
    ACCEPTANCE,
    *(PRIORITY_SUM, BOUND_SHARE, RESOURCE_COST, POWER_COST),
    *(LONG_TERM_R2C, REVENUE, PATH_LENGTH, LINK_UTILIZATION),
    TIME,
)
"""What `compare` shows, where runs have it. The first two that they have get paired charts."""
