texts: texts.csv
codebook: codebook.yaml
cache: responses
runs:
  schema_separately:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: schema, ask: separately, evidence: false}
  schema_separately_evidence:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: schema, ask: separately, evidence: true}
  schema_together:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: schema, ask: together, evidence: false}
  schema_together_evidence:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: schema, ask: together, evidence: true}
  json_separately:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: json, ask: separately, evidence: false}
  json_separately_evidence:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: json, ask: separately, evidence: true}
  json_together:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: json, ask: together, evidence: false}
  json_together_evidence:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: json, ask: together, evidence: true}
  text_separately:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: text, ask: separately, evidence: false}
  text_separately_evidence:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: text, ask: separately, evidence: true}
  text_together:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: text, ask: together, evidence: false}
  text_together_evidence:
    {model: m, base_url: "http://127.0.0.1:47211/v1", response_format: text, ask: together, evidence: true}
  embedded: {provider: local, model: google/flan-t5-small}
