"""The graph of a turn.

guard → perceive → recall → compose → think → review → shape → commit
                     ↑                 ↑ ↓              ↑ ↓       │
                     │           use_skills           shorten     │
                     └─── on a conflict: reread, then shape again ┘

A deep turn has deliberate → conclude in place of think, and attach_tree after commit.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from dinah.conversation import finishing, nodes, reviewing, thinking
from dinah.conversation.deep import steps as deep
from dinah.conversation.state import Context, State, Update, ready

_MAX_STEPS = 60  # room for every conflict that `commit` allows


def run_graph(context: Context) -> State:
    final = _graph().invoke(State(), {"recursion_limit": _MAX_STEPS, "run_name": "turn"}, context=context)
    return State(**final)


def _after_guard(state: State) -> str:
    return END if state.outgoing else "perceive"


def _after_recall(state: State) -> str:
    return "shape" if state.answer else "compose"


def _after_compose(state: State, runtime: Runtime[Context]) -> str:
    return "deliberate" if deep.is_worth_deliberating(state, runtime.context) else "think"


def _after_think(state: State) -> str:
    return "use_skills" if ready(state.answer).tool_calls else "review"


def _after_shape(state: State, runtime: Runtime[Context]) -> str:
    return "shorten" if finishing.needs_shortening(ready(state.shaped), state, runtime.context) else "commit"


def _after_commit(state: State) -> str:
    if state.outgoing is None:
        return "recall"
    return "attach_tree" if state.tree else END


def _as_node(step: Callable[[State, Context], Update]) -> Any:
    def node(state: State, runtime: Runtime[Context]) -> Update:
        return step(state, runtime.context)

    return node


@cache
def _graph() -> CompiledStateGraph[State, Context, State, State]:
    graph = StateGraph(State, context_schema=Context)
    for step in (
        nodes.guard,
        nodes.perceive,
        nodes.recall,
        nodes.compose,
        thinking.think,
        thinking.use_skills,
        reviewing.review,
        finishing.shape,
        finishing.shorten,
        nodes.commit,
        deep.deliberate,
        deep.conclude,
        deep.attach_tree,
    ):
        graph.add_node(step.__name__, _as_node(step))
    graph.add_edge(START, "guard")
    graph.add_conditional_edges("guard", _after_guard, ["perceive", END])
    graph.add_edge("perceive", "recall")
    graph.add_conditional_edges("recall", _after_recall, ["compose", "shape"])
    graph.add_conditional_edges("compose", _after_compose, ["think", "deliberate"])
    graph.add_edge("deliberate", "conclude")
    graph.add_edge("conclude", "review")
    graph.add_conditional_edges("think", _after_think, ["use_skills", "review"])
    graph.add_edge("review", "shape")
    graph.add_edge("use_skills", "think")
    graph.add_conditional_edges("shape", _after_shape, ["shorten", "commit"])
    graph.add_edge("shorten", "shape")
    graph.add_conditional_edges("commit", _after_commit, ["recall", "attach_tree", END])
    graph.add_edge("attach_tree", END)
    return graph.compile()
