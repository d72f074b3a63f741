# Two deployments for each model, with the router's defaults. It picks one at random, so its notes vary.
model_list:
  - model_name: "${model}"
    litellm_params: {model: "openai/${model}", api_base: "${upstream}/v1", api_key: "${key1}"}
  - model_name: "${model}"
    litellm_params: {model: "openai/${model}", api_base: "${upstream}/v1", api_key: "${key2}"}
  - model_name: "${model2}"
    litellm_params: {model: "openai/${model2}", api_base: "${upstream}/v1", api_key: "${key1}"}
  - model_name: "${model2}"
    litellm_params: {model: "openai/${model2}", api_base: "${upstream}/v1", api_key: "${key2}"}
general_settings:
  master_key: sk-test-token
