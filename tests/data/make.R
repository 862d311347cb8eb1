# Writes frame.rds and workspace.RData.
library(haven)
d <- data.frame(id=c(1L,2L,3L), text=c("Žluťoučký kůň", NA, "b"), tone=factor(c("0","1",NA)), scale=ordered(c("high","low","high"),levels=c("low","high")), day=as.Date(c("2024-03-01",NA,"1960-01-02")), at=as.POSIXct(c("2024-03-01 00:30:00",NA,"2024-07-01 12:00:00"),tz="Europe/Prague"), ok=c(TRUE,NA,FALSE), n=c(NA,2L,3L), x=c(0.5,NA,2))
d$spss <- labelled_spss(c(1,99,-8), c(negative=1,"not coded"=99), na_values=99, na_range=c(-9,-1))
d$tags <- list(c("a","b"),character(0),"c")
saveRDS(d,"frame.rds")
e <- data.frame(text=c("a","b"),row.names=c("p1","p2"))
v<-1:3
f<-function(x) x
t <- tibble::as_tibble(d)
save(t,e,v,f,file="workspace.RData")
