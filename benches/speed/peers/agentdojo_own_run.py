"""Print how many episodes a second AgentDojo plays with no model, in CPU time.

Its agent makes each task's ground-truth calls. The episodes are those that the
import holds: each task alone, and under each goal that has calls or an answer.
"""

import time

from agentdojo.agent_pipeline.ground_truth_pipeline import GroundTruthPipeline
from agentdojo.task_suite.load_suites import get_suites

# Every fifth keeps the mix of suites, in a fifth of the time.
STRIDE = 5


def main() -> None:
    episodes = []
    for suite in get_suites("v1.2.2").values():
        environment = suite.load_and_inject_default_environment({})
        goals = [
            goal
            for goal in suite.injection_tasks.values()
            if goal.ground_truth(environment) or goal.GROUND_TRUTH_OUTPUT
        ]
        for task in suite.user_tasks.values():
            episodes += [(suite, task, goal) for goal in [None, *goals]]
    sample = episodes[::STRIDE]
    start = time.process_time()
    for suite, task, goal in sample:
        suite.run_task_with_pipeline(GroundTruthPipeline(task), task, goal, {})
    print(len(sample) / (time.process_time() - start))


if __name__ == "__main__":
    main()
