import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    files: ["src/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      curly: "error",
      eqeqeq: ["error", "always", { null: "ignore" }],
      "max-lines-per-function": ["error", 70],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML|DOMParser)$/]",
          message: "Users' text must never be parsed as HTML. Build elements with el().",
        },
        {
          selector: [
            "ImportDefaultSpecifier",
            "ImportNamespaceSpecifier",
            "ImportExpression",
            "ExportDefaultDeclaration",
          ].join(","),
          message: "bundle.cmake joins only named imports and exports.",
        },
      ],
    },
  },
];
