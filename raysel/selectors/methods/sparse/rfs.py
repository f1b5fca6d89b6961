from raysel.kernels.proximal import LENGTHS
from raysel.selectors.methods.sparse.solver import SparseMethod


class RFSMethod(SparseMethod):
    title = "robust feature selection (RFS)"
    summary = "an l2,1 regression that outlying patients sway little"
    citation = (
        "Nie F, Huang H, Cai X, Ding C (2010). Efficient and robust feature selection via joint "
        "l2,1-norms minimization. Advances in Neural Information Processing Systems 23."
    )

    loss = LENGTHS
