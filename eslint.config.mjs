import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["reports/**/*.js", "reports/**/*.test.mjs"], languageOptions: { globals: globals.browser } },
];
