from raysel.selectors.methods.wrappers.stepwise import Forward
from raysel.selectors.methods.wrappers.tree_steps import TreeSteps


class DecisionTreeForwardMethod(TreeSteps, Forward):
    title = "forward selection with a decision tree"
    summary = "adds the feature that helps a decision tree most"
