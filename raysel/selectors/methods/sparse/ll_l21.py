from raysel.kernels.proximal import LOGISTIC
from raysel.selectors.method import CLASSES
from raysel.selectors.methods.sparse.ls_l21 import LeastSquaresL21Method
from raysel.selectors.methods.sparse.solver import SparseMethod


class LogisticL21Method(SparseMethod):
    title = "l2,1-penalised logistic regression"
    summary = "logistic regression with an l2,1 penalty"
    citation = LeastSquaresL21Method.citation

    outcomes = CLASSES
    loss = LOGISTIC
