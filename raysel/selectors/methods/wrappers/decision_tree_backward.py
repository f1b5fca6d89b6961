from raysel.selectors.methods.wrappers.stepwise import Backward
from raysel.selectors.methods.wrappers.tree_steps import TreeSteps


class DecisionTreeBackwardMethod(TreeSteps, Backward):
    title = "backward elimination with a decision tree"
    summary = "drops the feature that a decision tree misses least"
