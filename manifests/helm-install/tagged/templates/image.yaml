image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
tagType: {{ kindOf .Values.image.tag }}
