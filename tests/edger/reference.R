# Simulates counts and stores edgeR's results beside them. Run it in this folder.
# reference.tsv is from edgeR 3.40.2.
library(edgeR)
set.seed(1)
rows <- 600
condition <- factor(rep(c("A", "B", "C"), each = 3))
donor <- factor(rep(1:3, 3))
change <- cbind(0, matrix(rnorm(2 * rows, 0, 1.5) * (runif(2 * rows) < 0.25), rows))
effects <- change[, condition] + matrix(rnorm(3 * rows, 0, 0.3), rows)[, donor]
means <- rlnorm(rows, 3.5, 1.5) * 2^effects %*% diag(runif(9, 0.5, 2))
# A few rows vary far more than the rest, which a robust fit must notice.
dispersion <- ifelse(runif(rows) < 0.03, 1, 0.03)
counts <- matrix(rnbinom(9 * rows, mu = means, size = 1 / dispersion), rows)
colnames(counts) <- paste0(condition, donor)

fdr <- function(columns, design, test) {
  y <- DGEList(counts[, columns])
  kept <- filterByExpr(y, design, min.count = 5)
  y <- estimateDisp(calcNormFactors(y[kept, , keep.lib.sizes = FALSE]), design)
  p <- test(glmQLFit(y, design, robust = TRUE))$table$PValue
  replace(rep(NA, rows), kept, signif(p.adjust(p, "BH"), 6))
}
treat <- function(fit) glmTreat(fit, coef = 2, lfc = log2(1.2))
two <- droplevels(condition[1:6])
# Each design has an even number of libraries. With an odd one, rounding decides whether a count
# of exactly 5 in the median library passes the filter.
start <- 1:rows * 15000L
write.table(
  data.frame(
    chrom = "chr1", start = start, end = start + 500L, counts,
    fdr_two = fdr(1:6, model.matrix(~two), treat),
    fdr_paired = fdr(1:6, model.matrix(~ two + donor[1:6]), treat),
    fdr_three = fdr(1:8, model.matrix(~ condition[1:8]), function(fit) glmQLFTest(fit, coef = 2:3))
  ),
  "reference.tsv", sep = "\t", quote = FALSE, row.names = FALSE, na = ""
)
