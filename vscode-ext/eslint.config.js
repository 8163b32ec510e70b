import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "**/*.generated.ts"] },
  js.configs.recommended,
  // Tests also hold functions that run in the page.
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // Every function declares its return type, so a `void` that is returned confuses nobody.
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  {
    files: ["src/{panel,common,host,browser}/**"],
    rules: {
      "no-restricted-imports": ["error", { paths: ["vscode"], patterns: ["node:*", "**/extension/*"] }],
      "no-restricted-syntax": [
        "error",
        { selector: "[name=/^(dangerouslySetInnerHTML|innerHTML)$/]", message: "A model's text must stay text." },
      ],
    },
  },
);
