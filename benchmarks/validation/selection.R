# Rscript selection.R Boruta|Vita FILE SAMPLES IS_CLASSIFICATION SEED, on one thread.
words <- commandArgs(TRUE)
cells <- matrix(readBin(words[2], "double", file.size(words[2]) / 8), as.integer(words[3]))
y <- if (words[4] == "1") factor(cells[, 1]) else cells[, 1]
x <- as.data.frame(cells[, -1])
invisible(lapply(c("ranger", "Boruta"), loadNamespace))
set.seed(as.integer(words[5]))
spent <- system.time({
  found <- if (words[1] == "Boruta") {
    which(Boruta::Boruta(x, y, num.threads = 1)$finalDecision == "Confirmed")
  } else {
    forest <- ranger::ranger(
      x = x, y = y, num.trees = 5000, importance = "impurity_corrected", num.threads = 1
    )
    p <- suppressWarnings(ranger::importance_pvalues(forest, method = "janitza"))[, "pvalue"]
    which(p.adjust(p, "BH") <= 0.05)
  }
})
cat(spent[["user.self"]] + spent[["sys.self"]], found - 1, "\n")
