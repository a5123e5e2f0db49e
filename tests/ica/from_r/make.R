# Simulates small mixtures, and saves each with the unmixing matrix that R's JADE gives for it.
# Run it in this folder: Rscript make.R. The files here are from JADE 2.0-4.
library(JADE)
set.seed(1)

laplace <- function(n) rexp(n) * sample(c(-1, 1), n, replace = TRUE)
cases <- list(
    light = replicate(3, runif(200)),
    heavy = replicate(6, rt(400, 4)),
    mixed = cbind(
        replicate(3, runif(500)), replicate(3, laplace(500)), replicate(3, rexp(500)), rnorm(500)
    )
)
for (name in names(cases)) {
    sources <- cases[[name]]
    x <- round(sources %*% matrix(rnorm(ncol(sources)^2), ncol(sources)), 3)
    save <- function(values, part) {
        path <- sprintf("%s_%s.csv", name, part)
        write.table(values, path, sep = ",", row.names = FALSE, col.names = FALSE)
    }
    save(x, "x")
    save(JADE(x, eps = 1e-10)$W, "unmixing")
}
