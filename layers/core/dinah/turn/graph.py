"""The graph of a turn. Each step has a file of its name in steps/.

guard → perceive → recall → compose → think → review → shape → commit
                     ↓       ↑ │       ↑ ↓      ↑      ↑ ↓ ↑      │ on a conflict
                     follow ─┘ │    use_skills  │  shorten └── reread
                               └── deliberate ──┘  (a deep turn)
"""

from collections.abc import Callable
from functools import cache
from typing import TypeVar, cast

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from dinah.turn.state import AfterCompose, AfterPerceive, AfterRecall, AfterShape, AfterThink, AtStart, Context, State
from dinah.turn.steps.commit import commit
from dinah.turn.steps.compose import compose
from dinah.turn.steps.deliberate import deliberate
from dinah.turn.steps.follow import follow
from dinah.turn.steps.guard import guard
from dinah.turn.steps.perceive import perceive
from dinah.turn.steps.recall import recall
from dinah.turn.steps.reread import reread
from dinah.turn.steps.review import review
from dinah.turn.steps.shape import needs_shortening, shape
from dinah.turn.steps.shorten import shorten
from dinah.turn.steps.think import think
from dinah.turn.steps.use_skills import use_skills

_MAX_STEPS = 60  # room for every conflict that `commit` allows
_Stage = TypeVar("_Stage", bound=AtStart)


def run_graph(context: Context) -> State:
    return cast(
        State, compiled_graph().invoke(State(), {"recursion_limit": _MAX_STEPS, "run_name": "turn"}, context=context)
    )


def run_until_composed(context: Context) -> AfterCompose:
    """The prompt that a turn would send, with no guard, no model call and no write."""
    state = perceive(AtStart(), context)
    state |= recall(AfterPerceive.of(state), context)
    return AfterCompose.of(state | compose(AfterRecall.of(state), context))


@cache
def compiled_graph() -> CompiledStateGraph[State, Context, State, State]:
    graph = StateGraph(State, context_schema=Context)

    def add(step: Callable[[_Stage, Context], State], stage: type[_Stage]) -> None:
        def node(state: State, runtime: Runtime[Context]) -> State:
            return step(stage.of(state), runtime.context)

        graph.add_node(step.__name__, node)

    add(guard, AtStart)
    add(perceive, AtStart)
    add(recall, AfterPerceive)
    add(follow, AfterRecall)
    add(compose, AfterRecall)
    add(deliberate, AfterCompose)
    add(think, AfterCompose)
    add(use_skills, AfterThink)
    add(review, AfterThink)
    add(shape, AfterThink)
    add(shorten, AfterShape)
    add(commit, AfterShape)
    add(reread, AfterShape)

    graph.add_edge(START, "guard")
    graph.add_conditional_edges("guard", _after_guard, ["perceive", END])
    graph.add_edge("perceive", "recall")
    graph.add_conditional_edges("recall", _after_recall, ["follow", "compose"])
    graph.add_edge("follow", "compose")
    graph.add_conditional_edges("compose", _after_compose, ["think", "deliberate"])
    graph.add_conditional_edges("deliberate", _after_deliberate, ["review", "use_skills", "think"])
    graph.add_conditional_edges("think", _after_think, ["use_skills", "review"])
    graph.add_edge("use_skills", "think")
    graph.add_edge("review", "shape")
    graph.add_conditional_edges("shape", _after_shape, ["shorten", "commit"])
    graph.add_edge("shorten", "shape")
    graph.add_conditional_edges("commit", _after_commit, ["reread", END])
    graph.add_edge("reread", "shape")
    return graph.compile()


def _after_guard(state: State) -> str:
    return END if "outgoing" in state else "perceive"


def _after_recall(state: State) -> str:
    return "follow" if state["situation"].followed_after else "compose"


def _after_compose(state: State, runtime: Runtime[Context]) -> str:
    return "deliberate" if runtime.context.deliberation else "think"


def _after_deliberate(state: State) -> str:
    return _after_think(state) if "answer" in state else "think"


def _after_think(state: State) -> str:
    return "use_skills" if state["answer"].tool_calls else "review"


def _after_shape(state: State, runtime: Runtime[Context]) -> str:
    return "shorten" if needs_shortening(state["shaped"], AfterThink.of(state), runtime.context) else "commit"


def _after_commit(state: State) -> str:
    return END if "outgoing" in state else "reread"
