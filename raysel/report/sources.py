"""The references of the methods section. Each selector brings its own."""

SOURCES = {
    "grambsch": "Grambsch PM, Therneau TM (1994). Proportional hazards tests and diagnostics based "
    "on weighted residuals. Biometrika 81:515-526.",
    "gu": "Gu et al. (2022). Frontiers in Aging Neuroscience, doi:10.3389/fnagi.2022.924113.",
    "harrell": "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA (1982). Evaluating the yield of "
    "medical tests. JAMA 247:2543-2546.",
    "johnson": "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray "
    "expression data using empirical Bayes methods. Biostatistics 8:118-127.",
    "nadeau": "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning "
    "52:239-281.",
    "nogueira": "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection "
    "algorithms. Journal of Machine Learning Research 18(174).",
    "shah": "Shah RD, Peters J (2020). The hardness of conditional independence testing and the "
    "generalised covariance measure. Annals of Statistics 48:1514-1538.",
    "shrout": "Shrout PE, Fleiss JL (1979). Intraclass correlations: uses in assessing rater "
    "reliability. Psychological Bulletin 86:420-428.",
    "tsamardinos": "Tsamardinos I, Greasidou E, Borboudakis G (2018). Bootstrapping the "
    "out-of-sample predictions for efficient and accurate cross-validation. Machine Learning "
    "107:1895-1922.",
    "uno": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ (2011). On the C-statistics for "
    "evaluating overall adequacy of risk prediction procedures with censored survival data. "
    "Statistics in Medicine 30:1105-1117.",
    "vickers": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for "
    "evaluating prediction models. Medical Decision Making 26:565-574.",
    "westfall": "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing. Wiley.",
}
