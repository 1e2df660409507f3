import javascript from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

const markup = "Names come from users' files, so they are shown only as text.";

export default [
  { ignores: ["dist", "test-results"] },
  javascript.configs.recommended,
  ...typescript.configs.recommended,
  hooks.configs["recommended-latest"],
  {
    rules: {
      // Tests and scripts mix Node's globals with the page's, and tsc checks the source's.
      "no-undef": "off",
      "react-hooks/exhaustive-deps": "error",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: markup },
        { selector: "MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]", message: markup },
      ],
    },
  },
];
