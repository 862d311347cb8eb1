# Writes types.rds and corpus.RData.
d <- data.table::data.table(
  id = bit64::as.integer64(c("1500000000000000001", "-1", "0", "9223372036854775807")),
  text = c("a", "b", "c", "d"),
  views = bit64::as.integer64(c(NA, 3e9, -45, 1954)),
  day = data.table::as.IDate(c("2024-03-01", NA, "1960-01-02", "2024-12-31")),
  scale = ordered(c("mid", "low", NA, "low"), levels = c("low", "mid", "high"))
)
saveRDS(d, "types.rds")
whole <- quanteda::corpus(
  c(p1 = "Loď má zpoždění. Fares go up.", p2 = "The pier is shut."),
  docvars = data.frame(outlet = factor(c("Herald", "Post")), day = as.Date(c("2024-03-01", NA)))
)
sentences <- quanteda::corpus_reshape(whole, "sentences")
attr(whole, "meta")$system <- attr(sentences, "meta")$system <- list()
words <- c("no", "corpus")
save(whole, sentences, words, file = "corpus.RData")
