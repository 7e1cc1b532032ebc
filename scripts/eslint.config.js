import js from "@eslint/js";
import globals from "globals";

export default [js.configs.recommended, { files: ["**/test-browser.js", "**/web/*.js"], languageOptions: { globals: globals.browser } }];
