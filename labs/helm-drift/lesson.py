"""The lesson's headings, and what its sample chart declares."""

SOURCE = "Nguồn nhiều hơn kết quả"
METADATA = "Helm thêm gì"
STATE = "Trạng thái release nằm ở đâu"
DRIFT = "Chỗ thứ nhất Helm không biết: trôi cấu hình"
LEFTOVERS = "Chỗ thứ hai: uninstall để lại thứ nó không tạo"
COMMANDS = "Bốn lệnh đáng nhớ"
CONCLUSION = "Mẫu số chung: một bản ghi việc-đã-làm không phải là quan-sát-cái-đang-có"

SCAFFOLD_KINDS = {"Deployment", "Service", "ServiceAccount"}
