import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import reactHooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

// A folder of src/ imports only from folders before it.
const LAYERS = [
  "values",
  "expressions",
  "definitions",
  "triggers",
  "pipelines",
  "rows",
  "connectors",
  "formats",
  "copy",
  "activities",
  "checks",
  "backends",
  "engine",
  "app",
  "api",
  "cli",
  "testing",
];
const PURE_LAYERS = ["values", "expressions", "triggers", "pipelines"];

const importOf = (pattern) =>
  `:matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value=${pattern}]`;

const IMPURITIES = [
  "MemberExpression[object.name='Date'][property.name='now']",
  "NewExpression[callee.name='Date'][arguments.length=0]",
  "MemberExpression[object.name='Math'][property.name='random']",
  "Identifier[name=/^(randomUUID|randomBytes|setTimeout|setInterval|fetch|performance|process)$/]",
  importOf("/^node:(fs|net|http|child_process|timers)/"),
].map((selector) => ({
  selector,
  message: "This folder is pure: take the clock and randomness as arguments.",
}));

function layerRules(layer, position) {
  const later = [...LAYERS.slice(position + 1), "functions"].join("|");
  const direction = {
    selector: importOf(String.raw`/^(\.\.\u002F)+(${later})\u002F/`),
    message: `${layer}/ may import only from the folders before it in LAYERS (eslint.config.js).`,
  };
  return {
    files: [`src/${layer}/**`],
    rules: {
      "no-restricted-syntax": ["error", direction, ...(PURE_LAYERS.includes(layer) ? IMPURITIES : [])],
    },
  };
}

export default defineConfig(
  { ignores: ["dist", ".millrace"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
  {
    files: ["src/**/*.ts", "functions/**/*.ts", "monitor/**/*.{ts,tsx}"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-non-null-assertion": "error",
      "@typescript-eslint/switch-exhaustiveness-check": [
        "error",
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  LAYERS.map(layerRules),
  {
    files: ["monitor/**/*.{ts,tsx}"],
    plugins: { "react-hooks": reactHooks },
    languageOptions: { globals: globals.browser },
    rules: {
      "react-hooks/rules-of-hooks": "error",
      "react-hooks/exhaustive-deps": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: importOf(String.raw`/^(\.\.\u002F)+(src|dist|functions)\u002F/`),
          message: 'The monitor imports only the API\'s types, from "#api".',
        },
        {
          selector: "Identifier[name=/innerHTML/i], JSXIdentifier[name=/innerHTML/i]",
          message: "Users' text must stay text.",
        },
      ],
    },
  },
  {
    files: ["functions/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: importOf(String.raw`/^\.\.\u002Fsrc\u002F(?!(app|api)\u002F)/`),
          message: "functions/ is a thin shell: it imports only app/ and api/.",
        },
      ],
    },
  },
);
