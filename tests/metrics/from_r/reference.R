# Writes the cohort and R's figures for it, which test_against_r.py holds raysel to.
# Run it in this folder: Rscript reference.R
library(survival)
library(riskRegression)

# Whole years, so events tie with each other and with censoring; one to three rows a patient.
set.seed(1)
n <- 90
a <- rnorm(n)
time <- ceiling(5 * rexp(n, exp(0.7 * a)))
end <- sample(1:8, n, replace = TRUE)
patient <- rep(seq_len(n), sample(1:3, n, replace = TRUE))
cohort <- data.frame(
  patient = patient - 1,
  site = patient %% 2,
  time = pmin(time, end)[patient],
  event = as.integer(time <= end)[patient],
  a = round(a[patient] + rnorm(length(patient), sd = 0.2), 2),
  b = round(rexp(n)[patient], 2)
)
write.csv(cohort, "cohort.csv", row.names = FALSE)

plain <- coxph(Surv(time, event) ~ a + b + strata(site), cohort)
by_patient <- update(plain, cluster = patient)
event_rank <- function(times) approx(times[cohort$event == 1], rank(times[cohort$event == 1]),
                                     times, ties = mean, rule = 2)$y

# The score test of a drift, with each patient's score residuals summed.
long <- survSplit(Surv(time, event) ~ ., cohort, cut = 1:8)
long$drift <- long$a * event_rank(cohort$time)[match(long$time, cohort$time)]
drifting <- coxph(Surv(tstart, time, event) ~ a + b + drift + strata(site), long,
                  init = c(coef(plain), 0), iter.max = 0)
effects <- residuals(drifting, "dfbeta", collapse = long$patient)[, 3]

pooled <- coxph(Surv(time, event) ~ a, cohort)
risk <- plogis(cohort$a)
scored <- Score(list(risk), Hist(time, event) ~ 1, cohort, times = 3, null.model = FALSE,
                se.fit = FALSE)
at_3 <- summary(survfit(Surv(time, event) ~ 1, cohort), times = 3)

figures <- list(
  coefficients = coef(plain),
  errors = sqrt(diag(vcov(plain))),
  errors_by_patient = sqrt(diag(vcov(by_patient))),
  hazards_p = cox.zph(plain, transform = event_rank)$table["a", "p"],
  hazards_p_by_patient = pchisq(sum(effects)^2 / sum(effects^2), 1, lower.tail = FALSE),
  pooled_coefficient = coef(pooled),
  baseline_hazard = basehaz(pooled, centered = FALSE)$hazard,
  risk_by_3 = 1 - at_3$surv,
  brier_at_3 = scored$Brier$score$Brier,
  auc_at_3 = scored$AUC$score$AUC,
  harrell_c = concordance(Surv(time, event) ~ a, cohort, reverse = TRUE)$concordance,
  uno_c = concordance(Surv(time, event) ~ a, cohort, reverse = TRUE, timewt = "n/G2")$concordance,
  log_rank_p = survdiff(Surv(time, event) ~ I(b > 1) + strata(site), cohort)$pvalue,
  versions = sapply(c("survival", "riskRegression"), function(p) paste(p, packageVersion(p)))
)
jsonlite::write_json(lapply(figures, unname), "figures.json", digits = 10, auto_unbox = TRUE,
                     pretty = TRUE)
