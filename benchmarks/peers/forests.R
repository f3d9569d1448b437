# Time one forest of an R package. Usage: Rscript forests.R FOLDER PACKAGE NTREE [THREADS] [RUNS]
args <- commandArgs(TRUE)
ntree <- as.integer(args[3])
threads <- if (length(args) > 3) as.integer(args[4]) else 1L
runs <- if (length(args) > 4) as.integer(args[5]) else 1L
about <- jsonlite::read_json(file.path(args[1], "about.json"), simplifyVector = TRUE)

numbers <- function(name, count) readBin(file.path(args[1], name), "double", count)
x <- numbers("x.bin", about$n * about$p)
dim(x) <- c(about$n, about$p)
colnames(x) <- paste0("x", seq_len(about$p))
if (length(about$categorical)) {
  x <- as.data.frame(x)
  x[about$categorical + 1] <- lapply(x[about$categorical + 1], factor)
}
y <- numbers("y.bin", about$n)
if (about$classification) y <- factor(y)

grow <- switch(args[2],
  ranger = function() ranger::ranger(
    x = x, y = y, num.trees = ntree, mtry = about$mtry, importance = "permutation",
    respect.unordered.factors = "order", write.forest = FALSE, num.threads = threads,
    verbose = FALSE
  ),
  randomForest = function() randomForest::randomForest(
    x, y, ntree = ntree, mtry = about$mtry, importance = TRUE, keep.forest = FALSE
  )
)
invisible(loadNamespace(args[2]))
cat(system.time(for (run in seq_len(runs)) grow())[["elapsed"]])
