# For fit_speed.py: prints the seconds that R mirt takes for a fit, then every a, b and c.
suppressMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
answers <- read.csv(arguments[1], header = FALSE)
fit <- function(x) mirt(x, 1, arguments[2], quadpts = as.integer(arguments[3]), verbose = FALSE)

invisible(fit(answers[1:500, 1:10]))  # the first call loads code
seconds <- system.time(model <- fit(answers))[["elapsed"]]
items <- coef(model, simplify = TRUE, IRTpars = TRUE)$items
cat(sprintf("%.10f", c(seconds, items[, "a"], items[, "b"], items[, "g"])))
