from raysel.selectors.methods.sparse.solver import SparseMethod


class LeastSquaresL21Method(SparseMethod):
    title = "l2,1-penalised least squares"
    summary = "least squares with an l2,1 penalty"
    citation = (
        "Liu J, Ji S, Ye J (2009). Multi-task feature learning via efficient l2,1-norm "
        "minimization. Proceedings of UAI, 339-348."
    )
