# "order" makes it prefer the first key. By default it picks one at random, and its notes would vary.
model_list:
  - model_name: "*"
    litellm_params: {model: "openai/*", api_base: "${upstream}/v1", api_key: "${key1}", order: 1}
  - model_name: "*"
    litellm_params: {model: "openai/*", api_base: "${upstream}/v1", api_key: "${key2}", order: 2}
router_settings:
  enable_pre_call_checks: true
general_settings:
  master_key: sk-test-token
