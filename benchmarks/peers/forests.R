# Time forests of an R package. Usage: Rscript forests.R FOLDER PACKAGE THREADS
# Each line of input is a number of trees, and is answered with the seconds that they took.
args <- commandArgs(TRUE)
threads <- as.integer(args[3])
options(rf.cores = threads, mc.cores = threads)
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
if (about$task == "classification") y <- factor(y)
if (about$task == "survival") y <- cbind(time = y, event = numbers("events.bin", about$n))

grow <- switch(args[2],
  ranger = function(ntree) ranger::ranger(
    x = x, y = y, num.trees = ntree, mtry = about$mtry, importance = "permutation",
    respect.unordered.factors = "order", write.forest = FALSE, num.threads = threads,
    verbose = FALSE
  ),
  randomForest = function(ntree) randomForest::randomForest(
    x, y, ntree = ntree, mtry = about$mtry, importance = TRUE, keep.forest = FALSE
  ),
  # Its defaults, which are faster than exact trees: 10 random cuts, 150 times, leaves of 15.
  randomForestSRC = function(ntree) randomForestSRC::rfsrc(
    Surv(time, event) ~ ., data.frame(x, y), ntree = ntree, mtry = about$mtry,
    importance = "permute", block.size = 1, forest = FALSE
  )
)
invisible(loadNamespace(args[2]))
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  cat(system.time(grow(as.integer(line)))[["elapsed"]], "\n")
  flush(stdout())
}
