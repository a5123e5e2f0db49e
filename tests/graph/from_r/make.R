# Writes the files in this folder: simulated returns, and what R computes from them.
# Run `Rscript make.R` here. It needs corpcor. Made with R 4.5.3 and corpcor 1.6.10.

simulate <- function(stocks, days, sectors) {
  sector <- rep_len(seq_len(sectors), stocks)
  noise <- matrix(rt(days * stocks, 5), days)
  common <- rnorm(days) + matrix(rnorm(days * sectors), days)[, sector]
  # Whole basis points, which Python reads back exactly.
  returns <- round(sweep(noise + common, 2, runif(stocks, 40, 120), "*"))
  colnames(returns) <- sprintf("S%03d", seq_len(stocks))
  returns
}

lewis_matrix <- function(returns, rank = 10) {
  pairs <- eigen(cor(returns), symmetric = TRUE)
  vectors <- pairs$vectors[, seq_len(rank)]
  cov2cor(vectors %*% diag(1 / pairs$values[seq_len(rank)]) %*% t(vectors))
}

set.seed(1)
panels <- list(tall = simulate(22, 80, 4), wide = simulate(34, 20, 5), large = simulate(130, 140, 12))
for (name in names(panels)) {
  returns <- panels[[name]]
  save <- function(table, what) {
    write.csv(table, sprintf("%s_%s.csv", name, what), row.names = FALSE, quote = FALSE)
  }
  save(returns, "returns")

  affinity <- lewis_matrix(returns)
  quantiles <- c(0.97, 0.95, 0.9, 0.85)
  save(data.frame(quantile = quantiles, cutoff = quantile(affinity, quantiles)), "cutoffs")
  kept <- which(affinity > quantile(affinity, 0.9) & lower.tri(affinity), arr.ind = TRUE)
  tickers <- colnames(returns)
  edges <- data.frame(source = tickers[kept[, 2]], target = tickers[kept[, 1]], weight = affinity[kept])
  save(edges, "edges")

  if (name != "large") {
    partial <- corpcor::pcor.shrink(returns, verbose = FALSE)
    save(affinity, "lewis")
    save(partial[, ], "pcor")
    save(corpcor::cov.shrink(returns, verbose = FALSE)[, ], "cov")
    save(data.frame(lambda = attr(partial, "lambda")), "lambda")
  }
}
