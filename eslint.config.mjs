import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  // The page's scripts are joined into one.
  { files: ["reports/page/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
