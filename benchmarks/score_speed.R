# For score_speed.py: reads mirt's layout of parameters, and prints the seconds that EAP scores
# take, then every theta.
suppressMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
answers <- read.csv(arguments[1], header = FALSE)
items <- read.csv(arguments[2], row.names = "X")
values <- mirt(answers, 1, "2PL", pars = "values")
for (name in names(items)) values$value[values$name == name] <- items[[name]]
values$est <- FALSE
model <- mirt(answers, 1, "2PL", pars = values, verbose = FALSE)
score <- function() fscores(model, full.scores.SE = TRUE)

invisible(score())  # the first call loads code
seconds <- system.time(scores <- score())[["elapsed"]]
cat(sprintf("%.10f", c(seconds, scores[, 1])))
