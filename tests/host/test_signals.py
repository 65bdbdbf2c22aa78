import signal

import pytest

from kindlab.host import signals


def test_only_the_first_signal_interrupts_and_it_decides_the_exit_status():
    interrupts = signals.Interrupts()
    with interrupts.handled():
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGINT)

    assert interrupts.exit_status == 143


def test_a_deferred_signal_arrives_after_the_block():
    order = []
    with signals.Interrupts().handled():
        try:
            with signals.deferred():
                signal.raise_signal(signal.SIGTERM)
                order.append("cleaned up")
        except KeyboardInterrupt:
            order.append("interrupted")

    assert order == ["cleaned up", "interrupted"]


def test_a_hang_up_stays_ignored_under_nohup():
    earlier, interrupts = signal.signal(signal.SIGHUP, signal.SIG_IGN), signals.Interrupts()
    try:
        with interrupts.handled():
            signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, earlier)

    assert interrupts.exit_status is None
