{{- if .Values.badTemplate }}{{ fail "this template fails" }}{{ end }}
{{- if .Values.badYaml }}unclosed: [{{ end }}
