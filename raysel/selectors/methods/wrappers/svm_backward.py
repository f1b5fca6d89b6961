from raysel.selectors.methods.wrappers.stepwise import Backward, SvmSteps


class SVMBackwardMethod(SvmSteps, Backward):
    title = "backward elimination with an SVM"
    summary = "drops the feature that an SVM misses least"
