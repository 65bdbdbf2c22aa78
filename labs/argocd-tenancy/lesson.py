"""The lesson's headings and tenants."""

SUMMARY = "一言でいうと"
MOTIVE = "なぜ必要なのか"
MECHANISM = "どう動くのか"
PRACTICE = "現場での姿"

TENANTS = ("alpha", "beta", "gamma")
