from intercoder.history.past import Past as Past
