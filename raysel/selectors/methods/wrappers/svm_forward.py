from raysel.selectors.methods.wrappers.stepwise import Forward, SvmSteps


class SVMForwardMethod(SvmSteps, Forward):
    title = "forward selection with an SVM"
    summary = "adds the feature that helps an SVM most"
